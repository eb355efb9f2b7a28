//! Each guess about a model: when it is made, how it is reported, and how it is turned off.
