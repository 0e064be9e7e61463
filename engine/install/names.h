#pragma once

#define ROTATIONS_NAME "rotations.json"   // beside the declaration
#define SERVICE_LOG_NAME "isolationd.log" // in the state directory, where no manager keeps a log
