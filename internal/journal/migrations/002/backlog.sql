ALTER TABLE tickets ADD COLUMN start_at INTEGER NOT NULL DEFAULT 0;
ALTER TABLE tickets ADD COLUMN due_at INTEGER NOT NULL DEFAULT 0;
ALTER TABLE tickets ADD COLUMN priority INTEGER NOT NULL DEFAULT 0;
ALTER TABLE tickets ADD COLUMN renaming INTEGER NOT NULL DEFAULT 0; -- its post does not have its title yet
ALTER TABLE tickets ADD COLUMN raised_at INTEGER NOT NULL DEFAULT 0; -- when it was last brought up
-- An upgrade must not bring up every old ticket at once.
UPDATE tickets SET raised_at = changed_at;
