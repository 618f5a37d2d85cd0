"""What a group comes for: its pages, concepts and label."""
