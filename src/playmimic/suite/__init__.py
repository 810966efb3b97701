"""The nightly routine: many jobs on each build, and the history of all builds."""
