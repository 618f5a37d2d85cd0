"""Where tasks run, and how their progress is shown."""
