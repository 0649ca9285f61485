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
