ALTER TABLE calls ADD COLUMN guess TEXT;  -- the tokens paid for, where the endpoint did not say
ALTER TABLE calls ADD COLUMN batched INTEGER NOT NULL DEFAULT 0;
CREATE TABLE batches (
    tag TEXT PRIMARY KEY,  -- ours, stored before the batch is sent
    remote TEXT NOT NULL,  -- the provider's id, or empty until it is known
    at REAL NOT NULL,
    lines TEXT NOT NULL  -- its calls. The row goes when their outcomes enter `calls`
);
ALTER TABLE items ADD COLUMN others TEXT NOT NULL DEFAULT 'null';  -- columns that nothing read
CREATE TABLE tool_runs (key TEXT PRIMARY KEY, result TEXT);  -- NULL while the tool runs
-- Labels lose their key: none is ever replaced, and a person's last on a reply counts.
ALTER TABLE labels RENAME TO first_labels;
CREATE TABLE labels (
    trial INTEGER NOT NULL, item TEXT NOT NULL, repeat INTEGER NOT NULL, branch TEXT NOT NULL,
    turn INTEGER NOT NULL, rubric TEXT NOT NULL, sampled INTEGER NOT NULL, label TEXT NOT NULL,
    at REAL NOT NULL,
    person TEXT NOT NULL,
    final INTEGER NOT NULL,  -- it settles a dispute between reviewers
    id INTEGER PRIMARY KEY
);
INSERT INTO labels SELECT *, 'unnamed', 0, NULL FROM first_labels ORDER BY at;
DROP TABLE first_labels;
CREATE INDEX labels_of_trial ON labels (trial);
ALTER TABLE calls ADD COLUMN held_by INTEGER;  -- of a shared call: the one that holds its reply
