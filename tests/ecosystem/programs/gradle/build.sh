# Maven Central has no distribution of Gradle.
"$ROOT/scripts/conda-install" "$OUT/conda" gradle=9.3.1 || {
	echo "Gradle comes from conda-forge, which needs micromamba, mamba or conda."
	exit 1
}
