"""Ask a language model for a second opinion, within caps, and show it beside the verdict."""
