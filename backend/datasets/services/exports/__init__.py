"""Plans and writes dataset exports."""
