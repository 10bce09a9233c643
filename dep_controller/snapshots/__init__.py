"""The snapshot file and the folder that holds them."""
