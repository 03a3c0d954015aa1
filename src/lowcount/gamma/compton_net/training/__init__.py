"""What only training needs. These modules import PyTorch."""
