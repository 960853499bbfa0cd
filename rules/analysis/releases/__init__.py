"""What plugins and marketplaces say of themselves, against what they hold."""
