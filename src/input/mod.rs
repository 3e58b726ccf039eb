//! Reading users' files: text, YAML and errors that point into them.
