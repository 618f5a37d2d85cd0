"""What every package builds on: errors, arguments, arrays, columns, names and wording."""
