#pragma once
// What every route can reach.

#include "engine/engine.h"
#include "server/signer.h"

typedef struct {
    locations where;
    bool unguarded;
    engine *engine;
    signer *signer;
    struct {
        char *text;
        int64_t at;
        size_t reports;
    } status; // as last sent
} service;
