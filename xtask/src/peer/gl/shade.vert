layout(location = 0) in vec3 position;
layout(location = 1) in vec4 paint;
layout(location = 2) in vec3 normal;
layout(location = 3) in vec2 corner_uv;

layout(location = 0) uniform mat4 to_clip;
layout(location = 1) uniform vec2 offset;
// The start, and one over the length.
layout(location = 2) uniform vec2 fog_range;
layout(location = 4) uniform vec3 ambient;
layout(location = 5) uniform vec3 emissive;
#if LIGHTS
// For each light, the way towards it and its colour.
layout(location = 7) uniform vec3 lights[2 * LIGHTS];
#endif

#if FLAT
flat out vec4 colour;
#else
out vec3 front, back;
out vec2 uv;
out float fog;
#endif

void main() {
    gl_Position = to_clip * vec4(position, 1);
#if FLAT
    colour = paint;
#else
    vec3 on_front = LIT == 1 ? ambient : vec3(1), on_back = on_front;
#if LIGHTS
    for (int light = 0; light < LIGHTS; light++) {
        float cosine = dot(normal, lights[2 * light]);
        on_front += lights[2 * light + 1] * max(cosine, 0);
        on_back += lights[2 * light + 1] * max(-cosine, 0);
    }
#endif
    front = paint.rgb * clamp(on_front, 0, 1);
    back = paint.rgb * clamp(on_back, 0, 1);
#if EMISSION
    front += emissive;
    back += emissive;
#endif
#if TEXTURE
    uv = corner_uv + offset;
#endif
#if FOG
    fog = (gl_Position.w - fog_range.x) * fog_range.y;
#endif
#endif
}
