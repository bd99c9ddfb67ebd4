"""Examples of using Kiln."""
