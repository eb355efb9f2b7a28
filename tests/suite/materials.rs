//! glTF's materials, lights and samplers, as its specification has them.
