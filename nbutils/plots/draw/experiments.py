"""What the experiments of lessons 07 and 08 change."""
