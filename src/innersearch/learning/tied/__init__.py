"""A trainable model inside the class of section 2.3."""
