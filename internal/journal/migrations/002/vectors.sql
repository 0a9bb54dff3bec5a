-- What passages of notes mean, by a digest of their text, so that a file that
-- changes is paid for only where it has.
CREATE TABLE search_vectors (
    digest  TEXT NOT NULL,
    model   TEXT NOT NULL,
    vectors BLOB NOT NULL, -- one for each line, of a signed byte for each dimension
    UNIQUE (digest, model)
) STRICT;

-- Files are indexed again, to give their passages one.
ALTER TABLE search_passages ADD COLUMN digest TEXT NOT NULL DEFAULT '';
CREATE INDEX search_passages_by_digest ON search_passages (digest) WHERE entry = 0;
UPDATE search_files SET stamp = '';
