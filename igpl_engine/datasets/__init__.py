"""Tables of many users: named sets, downloads, and their stored form."""
