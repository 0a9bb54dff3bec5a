-- A reminder can be a watch, a kept command or a recurring ticket. Its state is
-- what it remembers from one slot to the next. Both are JSON.
ALTER TABLE reminders ADD COLUMN task TEXT NOT NULL DEFAULT '';
ALTER TABLE reminders ADD COLUMN state TEXT NOT NULL DEFAULT '';
