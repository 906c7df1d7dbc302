"""What rebuilds the data files that the package ships. Run each as `python -m recipes.NAME --help`."""
