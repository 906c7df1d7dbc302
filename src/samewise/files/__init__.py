"""Reading and writing tables and arrays, whole or not at all."""
