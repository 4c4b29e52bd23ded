int take_a_walk(void);

int main(void)
{
    return take_a_walk();
}
