-- How hard the model thinks here, in place of the mindset's effort.
ALTER TABLE conversations ADD COLUMN effort TEXT NOT NULL DEFAULT '';
