#include "server/quota.h"

// The user's place, or else a free one, or else QUOTA_USERS_MAX.
static size_t place_find(const quota *self, uid_t uid) {
    size_t vacant = QUOTA_USERS_MAX;
    for (size_t i = 0; i < QUOTA_USERS_MAX; i++) {
        if (self->users[i].held == 0)
            vacant = i;
        else if (self->users[i].uid == uid)
            return i;
    }
    return vacant;
}

bool quota_take(quota *self, uid_t uid, size_t most) {
    pthread_mutex_lock(&self->lock);
    size_t at = place_find(self, uid);
    bool granted = at < QUOTA_USERS_MAX && self->users[at].held < most;
    if (granted) {
        self->users[at].uid = uid;
        self->users[at].held++;
        self->total++;
    }
    pthread_mutex_unlock(&self->lock);
    return granted;
}

void quota_return(quota *self, uid_t uid) {
    pthread_mutex_lock(&self->lock);
    self->users[place_find(self, uid)].held--;
    self->total--;
    pthread_mutex_unlock(&self->lock);
}

size_t quota_total(quota *self) {
    pthread_mutex_lock(&self->lock);
    size_t total = self->total;
    pthread_mutex_unlock(&self->lock);
    return total;
}
