// Preloaded into a process, this has Mesa open another file in place of its libclc, whose path is compiled in.
char *getenv(const char *), *strrchr(const char *, int);
int strcmp(const char *, const char *), openat(int, const char *, int, ...);

enum { CURRENT_FOLDER = -100 };
int lanesmith_redirections;

int open(const char *path, int flags, int mode) {
  const char *name = strrchr(path, '/');
  if (name && strcmp(name + 1, getenv("LANESMITH_REPLACED")) == 0) {
    path = getenv("LANESMITH_REPLACEMENT");
    ++lanesmith_redirections;
  }
  return openat(CURRENT_FOLDER, path, flags, mode);
}

int open64(const char *, int, int) __attribute__((alias("open")));
