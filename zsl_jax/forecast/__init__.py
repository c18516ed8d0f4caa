"""What a model will do on the user's own table, said before any sample of its classes exists."""
