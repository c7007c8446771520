"""Which instruction of one module is which of another, and what differs between them."""
