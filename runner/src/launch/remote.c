// Runs the functions of `functions` on buffers that come from standard input, and sends the buffers back.
// A request is 64-bit words: the function, its count, the number of buffers, the words in each, and then those words.

typedef unsigned long long word;
typedef __SIZE_TYPE__ size_t;

long read(int file, void *bytes, size_t count);
long write(int file, const void *bytes, size_t count);
extern void (*const functions[])(const word *buffers, word count);

// The compiler may call these two.
void *memcpy(void *to, const void *from, size_t count) {
  for (size_t at = 0; at < count; ++at) ((char *)to)[at] = ((const char *)from)[at];
  return to;
}

void *memset(void *to, int value, size_t count) {
  for (size_t at = 0; at < count; ++at) ((char *)to)[at] = (char)value;
  return to;
}

static int transfer(word *words, word count, int is_reply) {
  char *next = (char *)words, *end = (char *)(words + count);
  while (next < end) {
    long moved = is_reply ? write(1, next, end - next) : read(0, next, end - next);
    if (moved <= 0) return 0;
    next += moved;
  }
  return 1;
}

enum { BUFFERS = 256, WORDS = 1 << 24, ALIGNMENT = 16 };
static _Alignas(ALIGNMENT * sizeof(word)) word memory[WORDS];

int serve(void) {
  word header[3], lengths[BUFFERS], buffers[BUFFERS];
  while (transfer(header, 3, 0)) {
    if (header[2] > BUFFERS || !transfer(lengths, header[2], 0)) return 1;
    for (word at = 0, used = 0; at < header[2]; used += (lengths[at++] / ALIGNMENT + 1) * ALIGNMENT) {
      buffers[at] = (size_t)(memory + used);
      if (used + lengths[at] > WORDS || !transfer(memory + used, lengths[at], 0)) return 1;
    }
    functions[header[0]](buffers, header[1]);
    for (word at = 0; at < header[2]; ++at)
      if (!transfer((word *)(size_t)buffers[at], lengths[at], 1)) return 1;
  }
  return 0;
}
