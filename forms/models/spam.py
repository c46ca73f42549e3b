"""What a site's owner has taught the spam filter."""
