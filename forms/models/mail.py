"""Mail on its way out, and who agreed to get it."""
