# Only `vpxm bless` writes golden/. insta would accept new hashes without their pictures.
behavior:
  update: "no"
