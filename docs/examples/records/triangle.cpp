// Writes the drawing records of a triangle that slides to the right. It reads no capture.
#include <cstdint>
#include <cstdio>
#include <string>
#ifdef _WIN32
#include <fcntl.h>
#include <io.h>
#endif

enum Kind : uint32_t { START = 16, VIEW, BITMAP, TEXTURE, MATERIAL, MESH, GROUP, DRAW, ORDER, FREE, PART };
constexpr uint32_t NOTE = 0x6D787076, DRAW_SCENE = 9;
constexpr int64_t NO_OFFSET = -1;

struct Record {
    std::string bytes;

    template <typename T> Record &add(std::initializer_list<T> values) {
        bytes.append(reinterpret_cast<const char *>(values.begin()), values.size() * sizeof(T));
        return *this;
    }
    Record &u32(std::initializer_list<uint32_t> values) { return add(values); }
    Record &i64(int64_t value) { return add({value}); }
    Record &f32(std::initializer_list<float> values) { return add(values); }
    Record &f64(std::initializer_list<double> values) { return add(values); }

    void send() const {
        uint32_t length = bytes.size();
        fwrite("VPXM", 1, 4, stdout);
        fwrite(&length, 4, 1, stdout);
        fwrite(bytes.data(), 1, length, stdout);
    }
};

Record note(Kind kind) { return Record().u32({NOTE, kind}); }

Record node(Kind kind, uint32_t name, int64_t offset, const std::string &label) {
    Record record = note(kind).u32({name}).i64(offset).u32({uint32_t(label.size())});
    record.bytes += label;
    return record;
}

int main() {
#ifdef _WIN32
    _setmode(_fileno(stdout), _O_BINARY);
#endif
    const uint32_t material = 1, mesh = 2, group = 3, draw = 4;
    note(START).u32({1}).f64({30}).send();
    node(MATERIAL, material, NO_OFFSET, "orange").u32({0, 0}).f32({1, 0.5, 0, 0, 0, 0, 1}).send();
    node(MESH, mesh, NO_OFFSET, "").u32({0, 0, 3, 1}).f32({-1, -1, 0, 1, -1, 0, 0, 1, 0}).u32({3, 0, 1, 2}).send();
    node(GROUP, group, NO_OFFSET, "sign").u32({0}).send();
    for (int frame = 0; frame < 10; frame++) {
        node(DRAW, draw, NO_OFFSET, "face")
            .u32({group, mesh, material, 0})
            .f64({1, 0, 0, frame / 4.0, 0, 1, 0, 0, 0, 0, 1, -5})
            .send();
        note(VIEW)
            .i64(NO_OFFSET)
            .u32({320, 200})
            .f64({200, 0, 0, 0, 0, -200, 0, 0, 0, 0, -1, 0}) // at the origin, looking down -z
            .f64({0, 0, 0})                                  // the eye
            .f32({1, 1000, 0, 0, 0.25})                      // near, far and background
            .f32({0, 0, 0, 0, 0})                            // no fog
            .u32({0, 0})                                     // no lighting
            .f64({0, 0, 0})
            .send();
        Record().u32({DRAW_SCENE}).send();
        fflush(stdout);
    }
}
