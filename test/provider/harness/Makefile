# Builds OpenSSL's own evp_test and ssl_test against the installed library, with no Configure.
#   make -f test/provider/harness/Makefile -C OUTPUT_FOLDER SOURCE=OPENSSL_3.0_TREE

VPATH = $(addprefix $(SOURCE)/,test test/testutil test/helpers apps/lib)

# The installed headers come first, and the tree supplies only the internal ones.
CFLAGS = -w -ffunction-sections -idirafter $(SOURCE)/include -I$(SOURCE)/apps/include -I$(SOURCE)
# What is dropped includes the parts of opt.c that need the rest of the openssl command.
LDFLAGS = -Wl,--gc-sections
LDLIBS = -lssl -lcrypto

common = basic_output.o cb.o driver.o format_output.o main.o opt.o options.o output.o provider.o random.o stanza.o \
         tests.o testutil_init.o

all: evp_test ssl_test
evp_test: $(common)
ssl_test: $(common) handshake.o handshake_srp.o ssl_test_ctx.o
