"""What several suites share: sentences, rates, exhibits, and the reading of their data files."""
