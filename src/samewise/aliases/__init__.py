"""Names that spelling cannot connect: the alias table, its stores, mining it from documents, and looking up."""
