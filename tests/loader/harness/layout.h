/* Where things lie in every generated object: the writer puts them there, and the probe finds them. */
#pragma once

/* The headers end here. */
static const unsigned kEntryAt = 0x280;
/* Calls its third argument with its first two, so that dlopen sees this object as its caller. */
static const unsigned kRelayAt = 0x290;
static const unsigned kResolverAt = 0x2a0;
/* Every function is this one, which just returns. */
static const unsigned kFunctionAt = 0x2b0;
/* What a slot points to until it is bound. */
static const unsigned kUnboundAt = 0x2b8;
static const unsigned kVariableAt = 0x2c0;
/* The GOT. */
static const unsigned kSlotsAt = 0x2e0;
static const unsigned kSlotSize = 16;
/* DT_CHECKSUM, which no loader reads, marks an object as generated. */
static const unsigned kGeneratedTag = 0x6ffffdf8;
