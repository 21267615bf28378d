//! Senses from parallel text.
