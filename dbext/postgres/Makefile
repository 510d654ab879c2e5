# make -C dbext/postgres install, or from an empty folder: make -f path/to/this/Makefile install
HERE := $(dir $(lastword $(MAKEFILE_LIST)))
CSRC := $(HERE)../../csrc
CORE := $(notdir $(patsubst %.c,%.o,$(wildcard $(CSRC)/*/*.c)))

EXTENSION = firstseen
MODULE_big = firstseen
OBJS = extension.o $(CORE)
DATA_built = firstseen--1.sql
PG_CPPFLAGS = -iquote $(CSRC)
PG_CFLAGS = -std=gnu11 -O3 -Wno-declaration-after-statement
PG_CFLAGS += $(if $(filter x86_64,$(shell uname -m)),-mpopcnt)

# The JIT has nothing to gain from inlining the core, and its bitcode would need clang.
override with_llvm = no

PG_CONFIG ?= pg_config
PGXS := $(shell $(PG_CONFIG) --pgxs)
include $(PGXS)

vpath %.c $(wildcard $(CSRC)/*/) $(CSRC)/sql/postgres
$(OBJS): $(wildcard $(CSRC)/*/*.h)
$(CORE): override CFLAGS += -fvisibility=hidden -fstrict-aliasing -fno-wrapv

firstseen--1.sql: $(HERE)plain.sql $(HERE)functions.sql
	cat $^ > $@
