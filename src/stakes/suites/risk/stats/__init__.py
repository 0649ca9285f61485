"""The statistics that only this suite needs: pure functions over arrays."""
