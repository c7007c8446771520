"""The answers: frozen dataclasses with their text. They are the API's results, and JSON is derived from them."""
