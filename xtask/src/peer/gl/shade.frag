out vec4 pixel;

#if FLAT
flat in vec4 colour;

void main() {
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
    pixel = vec4(colour, 1);
}
#endif
