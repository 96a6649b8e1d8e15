/* A MADE-UP header, standing in for the vendor's. It says nothing about the real board.
 * Each struct is flushed whole, so a member's word is its offset divided by 4. */
#include <stdint.h>

typedef uint32_t Name; /* 0 is none */

enum Action { SEND_TEXELS = 27, MOVE_MANY = 40, SPIN = 41 };
enum Type { TEXTURE = 2, VIEW = 3, LIGHT = 4, DCS = 5, GEOMETRY = 10, MATERIAL = 11, FOG = 15 };

#define DCS_VISIBLE 0x04

struct Dcs {
    Name name; uint32_t type;
    void *host;            /* the host's own copy */
    uint32_t flags;
    Name child, sibling;   /* its first child dcs, and its parent's next child */
    Name geogroup;
    float matrix[3][4];    /* p' = matrix * p, with the translation in the last column */
};

struct View     { Name name; uint32_t type; Name root, fog; uint32_t spare[2]; float known[12]; uint32_t rest[8]; };
struct Fog      { Name name; uint32_t type; float start, end; uint8_t blue, green, red, spare; };
struct Light    { Name name; uint32_t type; enum { AMBIENT = 1, SUN = 2 } kind; float colour[3], towards_light[3]; };
struct Geometry { Name name; uint32_t type; enum { XYZ_POLYGONS = 0, XYZ_UV_STRIP = 1 } format; };
struct Material { Name name; uint32_t type; Name texture; uint32_t spare[9]; float diffuse[3]; uint32_t rest[8]; };

/* SEND_TEXELS: this header, then packets of 5-6-5 texels. */
struct SendTexels { Name texture; uint16_t width, height; };
/* MOVE_MANY */
struct MoveMany { uint32_t count; struct { Name dcs; float matrix[3][4]; } moves[]; };
/* SPIN */
struct Spin { Name dcs; float w, x, y, z; /* a unit quaternion */ float position[3]; };
