// Follows a shader whose mainImage is a macro, which saves a few characters.
#ifdef mainImage
void rtt_macro_entry(inout vec4 rtt_result, vec2 rtt_place) {
    mainImage(rtt_result, rtt_place);
}
#endif
