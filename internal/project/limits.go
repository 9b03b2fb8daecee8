package project

// Limits on input, far above any real project. Past one of these, reading is refused.
const (
	maxFileBytes   = 16 << 20
	maxTokens      = 1_000_000 // in one file
	maxNesting     = 500       // brackets, strings and template directives
	maxOperators   = 2_000     // in one expression
	maxItems       = 10_000    // in one list, map or block
	maxDigits      = 1_000     // of a number, written out
	maxModuleDepth = 32
	maxModules     = 10_000
	maxImages      = 1_000
	maxTreeSize    = 2_000_000 // of all modules, once for each call; see block.size

	// HCL copies a string's text so far at each of its lines. This allows some 5,000 lines of 60 bytes.
	maxTextCopied = 1 << 30
)

// Limits on evaluation. Past one of these, a value is unknown.
const (
	maxInstances    = 10_000 // of one block
	maxAllInstances = 50_000
	maxChain        = 1_000 // values that each need the next
	maxValueDepth   = 100
	maxValueSize    = 100_000   // in steps; see sizeOf
	maxSteps        = 2_000_000 // for one root

	bytesPerStep = 16
)
