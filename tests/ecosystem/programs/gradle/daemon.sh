# Gradle listens on every interface for other processes that want its locks.
private_network

# make_project MODULES copies the project here, with that many copies of its module.
make_project() {
	cp "$SRC/project/settings.gradle" .
	for n in $(seq "$1"); do
		cp -R "$SRC/project/module" "module$n"
	done
	printf '%s\n' "libraries=$LIBS" "jacocoAgent=$(artifact org.jacoco.agent)" >gradle.properties
	trap 'gradle --stop >&2' EXIT
}

export GRADLE_USER_HOME=$PWD/gradle-home
gradle() {
	"$OUT/conda/bin/gradle" --offline --console=plain "$@"
}
