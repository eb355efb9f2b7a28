//! OpenEXR's premultiplied alpha, in and out.
