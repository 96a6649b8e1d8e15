out vec4 pixel;

// Bit 4 * row + column for each sample of a 4x4 square that is kept.
layout(location = 6) uniform int door;

void screen_door() {
#if DOOR && MULTISAMPLE
    // In the standard pattern of four, each sample has a quarter of the pixel.
    ivec2 at = ivec2(gl_FragCoord.xy) * 2 & 3;
    int kept = door >> (4 * at.y + at.x);
    gl_SampleMask[0] = kept & 3 | kept >> 2 & 12;
#elif DOOR
    ivec2 at = ivec2(gl_FragCoord.xy) & 3;
    if ((door >> (4 * at.y + at.x) & 1) == 0) discard;
#endif
}

#if FLAT
flat in vec4 colour;

void main() {
    screen_door();
    pixel = colour;
}
#else
in vec3 front, back;
in vec2 uv;
in float fog;
layout(location = 3) uniform vec3 fog_colour;
uniform sampler2D map;

void main() {
    vec3 colour = LIGHTS == 0 || gl_FrontFacing ? front : back;
#if TEXTURE
    vec4 texel = texture(map, uv);
#if CUTOUT
    if (texel.a < 0.5) discard;
#endif
    colour *= texel.rgb;
#endif
#if FOG
    colour = mix(clamp(colour, 0, 1), fog_colour, clamp(fog, 0, 1));
#endif
    // After the texture, whose level needs the neighbouring samples.
    screen_door();
    pixel = vec4(colour, 1);
}
#endif
