"""What the definitions of several families share. No operator is defined here."""
