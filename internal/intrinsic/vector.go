package intrinsic

const (
	class                 = "Ljava/lang/Class;"
	inSupport             = "Ljdk/internal/vm/vector/VectorSupport$"
	payload, vector, mask = inSupport + "VectorPayload;", inSupport + "Vector;", inSupport + "VectorMask;"
)

// vectorMethods are those of VectorSupport, through which the Vector API does all its work.
var vectorMethods = []row{
	{"fromBitsCoerced", "(" + class + class + "IJI" + inSupport + "VectorSpecies;" + inSupport + "FromBitsCoercedOperation;)" + payload, VectorBroadcast, 0},
	{"indexPartiallyInUpperRange", "(" + class + class + "IJJ" + inSupport + "IndexPartiallyInUpperRangeOperation;)" + mask, VectorUpperRange, 0},
	{"indexVector", "(" + class + class + "I" + vector + "I" + inSupport + "VectorSpecies;" + inSupport + "IndexOperation;)" + vector, VectorAddIndex, 0},
	{"reductionCoerced", "(I" + class + class + class + "I" + vector + mask + inSupport + "ReductionOperation;)J", VectorReduce, 0},
	{"extract", "(" + class + class + "I" + payload + "I" + inSupport + "VecExtractOp;)J", VectorExtract, 0},
	{"insert", "(" + class + class + "I" + vector + "IJ" + inSupport + "VecInsertOp;)" + vector, VectorInsert, 0},
	{"unaryOp", "(I" + class + class + class + "I" + vector + mask + inSupport + "UnaryOperation;)" + vector, VectorUnary, 0},
	{"binaryOp", "(I" + class + class + class + "I" + payload + payload + mask + inSupport + "BinaryOperation;)" + payload, VectorBinary, 0},
	{"ternaryOp", "(I" + class + class + class + "I" + vector + vector + vector + mask + inSupport + "TernaryOperation;)" + vector, VectorTernary, 0},
	{"load", "(" + class + class + "I" + object + "JZ" + object + "J" + inSupport + "VectorSpecies;" + inSupport + "LoadOperation;)" + payload, VectorLoad, 0},
	{"store", "(" + class + class + "I" + object + "JZ" + payload + object + "J" + inSupport + "StoreVectorOperation;)V", VectorStore, 0},
	{"test", "(I" + class + class + "I" + mask + mask + "Ljava/util/function/BiFunction;)Z", VectorTest, 0},
	{"compare", "(I" + class + class + class + "I" + vector + vector + mask + inSupport + "VectorCompareOp;)" + mask, VectorCompare, 0},
	{"rearrangeOp", "(" + class + class + class + class + "I" + vector + inSupport + "VectorShuffle;" + mask + inSupport + "VectorRearrangeOp;)" + vector, VectorRearrange, 0},
	{"blend", "(" + class + class + class + "I" + vector + vector + mask + inSupport + "VectorBlendOp;)" + vector, VectorBlend, 0},
	{"broadcastInt", "(I" + class + class + class + "I" + vector + "I" + mask + inSupport + "VectorBroadcastIntOp;)" + vector, VectorShift, 0},
	{"convert", "(I" + class + class + "I" + class + class + "I" + payload + inSupport + "VectorSpecies;" + inSupport + "VectorConvertOp;)" + payload, VectorConvert, 0},
	{"maybeRebox", "(" + payload + ")" + payload, VectorRebox, 0},
	{"maskReductionCoerced", "(I" + class + class + "I" + mask + inSupport + "VectorMaskOp;)J", VectorMaskQuery, 0},
	{"loadMasked", "(" + class + class + class + "I" + object + "JZ" + mask + "I" + object + "J" + inSupport + "VectorSpecies;" + inSupport + "LoadVectorMaskedOperation;)" + vector, VectorLoadMasked, 0},
	{"loadWithMap", "(" + class + class + class + "I" + class + object + "J" + vector + mask + object + "I[II" + inSupport + "VectorSpecies;" + inSupport + "LoadVectorOperationWithMap;)" + vector, VectorGather, 0},
	{"storeMasked", "(" + class + class + class + "I" + object + "JZ" + vector + mask + object + "J" + inSupport + "StoreVectorMaskedOperation;)V", VectorStoreMasked, 0},
	{"compressExpandOp", "(I" + class + class + class + "I" + vector + mask + inSupport + "CompressExpandOperation;)" + payload, VectorCompress, 0},
}
